# Prints the tables by which Python's extension module converts each struct and calls each function.

def descriptor:
    if .Klass == "CtypesPointer" then "POINTER_TO(\(.destination | descriptor))"
    elif .name == "String" or .name == "c_char_p" then "&type_text"
    else "&type_\(.name)"
    end;

def member:
    if .Klass == "CtypesPointer" or .name == "String" or .name == "c_char_p" then "pointer"
    elif .name == "size_t" then "size"
    else {int32_t: "int32", uint32_t: "int32", posenc_status: "int32", int64_t: "int64", double: "real"}[.name]
    end;

# Python makes its views itself, so it needs no function that returns one.
def functions: .[] | select(.type == "function" and .return.name != "posenc_tensor");
def has_status: .return.name == "posenc_status";

"#define POINTER_TO(type) (&(const c_type){POINTER, sizeof(void *), type, NULL})",
"const c_type type_void = {OPAQUE_TYPE, 0, NULL, NULL};",
"const c_type type_text = {TEXT, sizeof(char *), &type_void, NULL};",
"const c_type type_double = {REAL, sizeof(double), NULL, NULL};",
"const c_type type_float = {OPAQUE_TYPE, sizeof(float), NULL, NULL};",
("int32_t", "uint32_t", "int64_t", "uint64_t", "size_t"
 | "const c_type type_\(.) = {INTEGER, sizeof(\(.)), NULL, NULL};"),

(.[] | select(.type == "struct" and (.name | test("^posenc_(?!error)"))) | .name as $name
 | if .fields == null then "\n#define type_\($name) type_void"
   else
       "\nconst c_type type_\($name) = {STRUCT, sizeof(\($name)), NULL, (const c_field[]){",
       (.fields[] | "    {\"\(.name)\", \(.ctype | descriptor), offsetof(\($name), \(.name))},"),
       "    {0}}};"
   end),

(functions
 | ([.args | to_entries[] | "a[\(.key)].\(.value | member)"] | join(", ")) as $arguments
 | "\nstatic void run_\(.name)(void *f, const c_value *a, c_value *r) {",
   "    (void)a, (void)r;",
   "    \(.return | member | if . then "r->\(.) = \(if . == "pointer" then "(void *)" else "(int32_t)" end)" else "" end
       )(__extension__(__typeof__(&\(.name)))f)(\($arguments));",
   "}"),

"\nstatic c_function functions[] = {",
(functions | (if has_status then .args[:-1] else .args end) as $given
 | "    {\"\(.name)\", run_\(.name), \(if has_status then "NULL" else .return | descriptor end), {",
   ($given[] | "        {\"\(.identifier)\", \(descriptor), 0},"),
   "        {0}}, \($given | length), NULL},"),
"    {0}};"
