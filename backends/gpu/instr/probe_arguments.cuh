// What every generated probe starts with. It is compiled at run time, so it includes nothing.

struct WarpSpan {
  int unit;
  int block;
  long long begin_cycle;
  long long end_cycle;
  long long begin_ns;
  long long end_ns;
  double share;
};

struct ProbeArguments {
  const char* inputs;
  const char* start;
  char* results;
  WarpSpan* spans;
  unsigned iterations;
  unsigned zero;
};
