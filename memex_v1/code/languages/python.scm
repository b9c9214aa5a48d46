(function_definition
  name: (_) @name
  parameters: (_) @parameters
  return_type: (_)? @type
  body: (_) @body) @function
(function_definition "async" @trait) @function
(decorated_definition
  (decorator) @trait
  definition: (function_definition) @function
  (#match? @trait "(property|staticmethod|contextmanager|[.]setter)$"))

(class_definition name: (_) @name body: (_) @body) @class
(class_definition
  superclasses: (argument_list [(identifier) (attribute) (subscript)] @base)) @class

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @variable
(assignment left: (_ (identifier) @name) @_names (#match? @_names "^[\\w\\s()\\[\\]]*,[\\w\\s,()\\[\\]]*$")) @variable
(type_alias_statement left: (type [(identifier) @name (_ . (identifier) @name)]) right: (_) @type) @variable
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name)
  type: (_)? @type
  right: (_)? @value
  (#eq? @_self "self")) @attribute
(augmented_assignment left: [(identifier) @name (subscript value: (identifier) @name)]) @amendment
(assignment left: (subscript value: (identifier) @name)) @amendment
(delete_statement (subscript value: (identifier) @name)) @amendment
(expression_statement
  (call function: (attribute object: (identifier) @name attribute: (_) @_verb)) @amendment
  (#any-of? @_verb
    "append" "extend" "insert" "add" "update" "setdefault" "remove" "discard" "pop" "clear" "sort" "reverse"))

[(import_statement) (import_from_statement)] @import
(decorated_definition (decorator) @_mark (#match? @_mark "^@[\\w.]*fixture\\b")) @export
(expression_statement (assignment left: (identifier) @_list) (#eq? @_list "pytest_plugins")) @export

;; uses
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
(lambda_parameters) @parameters

(assignment left: (_) @local type: (_) @local.type)
(assignment left: (_) @local right: (_) @local.value)
(named_expression name: (_) @local value: (_) @local.value)
(as_pattern . (_) @local.value alias: (as_pattern_target (_) @local))
(for_statement left: (_) @local)
(for_in_clause left: (_) @local.hoisted)
(case_pattern (dotted_name . (identifier) @local .))
(keyword_pattern . (identifier) @skip)
(block [(function_definition name: (_) @local) (class_definition name: (_) @local)])

(keyword_argument name: (_) @skip)
(expression_statement . (string) @skip .)
(string_content) @text
