(function_declaration name: (_) @name parameters: (_) @parameters) @function
(function_declaration result: (_) @type) @function
(function_declaration body: (_) @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  parameters: (_) @parameters) @function
(method_declaration result: (_) @type) @function
(method_declaration body: (_) @body) @function
(method_elem name: (_) @name parameters: (_) @parameters result: (_)? @type) @function
(func_literal) @scope

(type_spec name: (_) @name) @class
(type_spec type: [(struct_type) (interface_type)] @body) @class
(type_spec
  type: [(type_identifier) (qualified_type) (generic_type) (pointer_type) (slice_type)
         (array_type) (map_type) (channel_type) (function_type) (parenthesized_type)] @type) @class
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @class
(type_spec type: (interface_type (type_elem (_) @base))) @class
(type_spec type: (function_type parameters: (_) @parameters)) @class
(type_alias name: (_) @name type: (_) @type) @class
(type_spec type: [(type_identifier) (qualified_type) (generic_type)] @base) @class
(type_alias type: [(type_identifier) (qualified_type) (generic_type)] @base) @class

; A struct that is written out in place is part of the type or value that holds it.
[(parameter_declaration) (type_arguments) (slice_type) (map_type)] @scope
(field_declaration name: (_) @name type: (_) @type) @field
(field_declaration
  !name
  type: [(type_identifier) @name
         (qualified_type name: (_) @name)
         (generic_type type: [(type_identifier) @name (qualified_type name: (_) @name)])] @type) @field
((field_declaration name: (_) @private) @field (#match? @private "^[a-z_]"))

((const_spec (identifier) @name) @variable (#not-eq? @name "_"))
((var_spec (identifier) @name) @variable (#not-eq? @name "_"))
(const_spec type: (_) @type) @variable
(var_spec type: (_) @type) @variable
(const_spec value: (expression_list . (_) @value .)) @variable
(var_spec . (identifier) . value: (expression_list . (_) @value .)) @variable

(import_spec) @import

;; uses
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (default_case) (communication_case) (function_type) (type_spec)] @scope
(parameter_list) @parameters
(type_parameter_declaration name: (_) @local.hoisted)
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @skip)))

; Of several results, only the first has a type that outlines know.
(short_var_declaration left: (expression_list . (_) @local) right: (expression_list . (_) @local.value))
(short_var_declaration left: (expression_list (_) @local))
(var_spec (identifier) @local)
(var_spec (identifier) @local type: (_) @local.type)
(var_spec . (identifier) @local value: (expression_list . (_) @local.value))
(const_spec (identifier) @local)
(range_clause left: (expression_list (_) @local) ":=")
(range_clause left: (expression_list (_) (_) @local) ":=" right: (_) @local.each)
(receive_statement left: (expression_list (_) @local) ":=")
(type_switch_statement alias: (expression_list (_) @local))
(statement_list (type_declaration [(type_spec name: (_) @local) (type_alias name: (_) @local)]))

(keyed_element key: (literal_element (identifier) @implied))
(package_clause) @skip
[(interpreted_string_literal_content) (raw_string_literal_content)] @text
