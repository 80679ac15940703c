# Trims ctypesgen's module, read whole (sed -zE), to declarations that need no library.

# Its loader opens every library at import. Ours opens each on first use, from PROTOTYPES.
s/^.*\n# No modules\n/# ruff: noqa: F403, F405\nfrom ctypes import *\nfrom typing import Any\n\nPROTOTYPES: dict[str, tuple[Any, list[Any]]] = {}\n/
s/for _lib in [^=]*= [^\n]*\n *posenc_(\w+)\.argtypes = ([^\n]*)\n[^=]*= ([^\n]*)\n *break/PROTOTYPES["\1"] = \3, \2/g

# The types of ctypes itself, which have one size everywhere.
s/\bString\b/c_char_p/g
s/\bint\(([0-9]+)\)/\1/g
s/\nuint[0-9]+_t = \w+//g
s/\b(uint[0-9]+)_t\b/c_\1/g
s/POINTER\(None\)/c_void_p/g

# Line numbers, guards, and second names for one type.
s/# [^\n]*: [0-9]+\n/\n/g
s/\n# No [^\n]*//g
s/try:\n *([^\n]*)\nexcept:\n *pass/\1/g
s/\n(\w+\.__slots__ = [^]]*\]|\w+ = struct_\w+|enum_\w+ = c_int)//g
s/\n\n+(POSENC_|PROTOTYPES\[)/\n\1/g

# posenc_rope_options becomes RopeOptions.
s/\b(struct_)?posenc(_\w+)/@\2/g
:next_word
s/@([A-Za-z0-9]*)_(\w)/@\1\u\2/g
t next_word
s/@//g
