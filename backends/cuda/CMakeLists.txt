matdyno_add_parts(*)
