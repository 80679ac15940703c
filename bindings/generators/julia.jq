# Prints Julia from the declarations that ctypesgen's C parser found.

def julia_type:
    if .Klass == "CtypesPointer" then "Ptr{\(.destination | julia_type)}"
    elif .Klass == "CtypesArray" then "NTuple{\(.count.value),\(.base | julia_type)}"
    else {
        void: "Cvoid", char: "UInt8", String: "Ptr{UInt8}", c_char_p: "Ptr{UInt8}",
        int32_t: "Int32", uint32_t: "UInt32", int64_t: "Int64", uint64_t: "UInt64",
        size_t: "Csize_t", float: "Float32", double: "Float64", posenc_status: "Int32"
    }[.name] // (.name | select(startswith("posenc_"))) // error("no Julia type for \(.)")
    end;

def default($struct):
    (.ctype | julia_type) as $type
    | if .name == "size" then "sizeof(\($struct))"
      elif .ctype.count then "ntuple(Returns(0x00), Val(\(.ctype.count.value)))"
      elif $type | startswith("Ptr") then "C_NULL"
      elif $type | startswith("posenc_") then "\($type)()"
      else "0"
      end;

def library: "lib" + (.name | match("^posenc(_config|_cuda)?").string);

.[] | select(.name | test("^posenc_"; "i")) | .name as $name
| if .type == "constant" or .type == "macro" then "const \($name) = \(.value)"
  elif .type == "struct" and .fields == null then "\nabstract type \($name) end"
  elif .type == "struct" then
      "\n@kwdef struct \($name)\(if .fields[0].name == "size" then " <: Growing" else "" end)",
      (.fields[] | "    \(.name)::\(.ctype | julia_type) = \(default($name))"),
      "end"
  elif .type == "function" then
      "\n@declare \(library) \($name)(",
      (.args[] | "    \(.identifier)::\(julia_type),"),
      ")::\(.return | julia_type)"
  else empty
  end
