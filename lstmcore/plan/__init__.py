"""The compiler: a network is lowered naively, then rewritten by passes into a fast plan."""
