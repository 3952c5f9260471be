"""The back end: from loops to cells of memory, vector instructions and native code."""
