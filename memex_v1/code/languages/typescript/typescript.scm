; JavaScript is read with this grammar too, which also takes most of Flow's annotations.
(function_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(method_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(function_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function
(method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function
(abstract_method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @function

; What these are depends on their values, which definitions.py looks at.
(variable_declarator name: (_) @name type: (_)? @type value: (_)? @value) @variable
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @variable
(pair key: (_) @name value: (_) @value) @variable
(export_statement "default" @name value: (_) @value @variable)
(assignment_expression left: (member_expression property: (_) @name) right: (_) @value) @variable

(class_declaration name: (_) @name body: (_) @body) @class
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(type_alias_declaration name: (_) @name value: (_) @value) @class
(internal_module name: (_) @name body: (_) @body) @namespace
(module name: (_) @name body: (_) @body) @namespace

(property_signature name: (_) @name type: (_)? @type) @field
(enum_body name: (_) @name @field)
(enum_assignment name: (_) @name) @field
(shorthand_property_identifier) @name @value @field
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type) @attribute
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type) @attribute

[(import_statement) (import_alias)] @import
(arrow_function body: (call_expression function: (import)) @import)
(arrow_function body: (call_expression function: (member_expression object: (call_expression function: (import)) @import)))
(program (export_statement) @export)
(program (expression_statement (assignment_expression)) @export)

[(arrow_function) (function_expression) (generator_function) (class_static_block) (if_statement)
 (for_statement) (for_in_statement) (while_statement) (switch_statement) (try_statement)] @scope
(program (statement_block) @scope)

;; uses
[(statement_block) (catch_clause) (class_declaration) (abstract_class_declaration) (class)
 (interface_declaration) (type_alias_declaration) (function_type) (constructor_type)
 (call_signature) (construct_signature) (method_signature) (method_definition)] @scope
(formal_parameters) @parameters
(arrow_function parameter: (_) @local)

(variable_declarator name: (_) @local.hoisted)
(variable_declarator name: (_) @local type: (_) @local.type)
(variable_declarator name: (_) @local value: (_) @local.value)
(for_in_statement kind: _ left: (_) @local)
(for_in_statement kind: _ left: (_) @local "of" right: (_) @local.each)
(catch_clause parameter: (_) @local)
(function_declaration name: (_) @local.hoisted)
(generator_function_declaration name: (_) @local.hoisted)
(function_expression name: (_) @local.hoisted)
(class name: (_) @local.hoisted)
(class_declaration name: (_) @local.hoisted)
(interface_declaration name: (_) @local.hoisted)
(type_alias_declaration name: (_) @local.hoisted)
(enum_declaration name: (_) @local.hoisted)
(type_parameter name: (_) @local.hoisted)
(mapped_type_clause name: (_) @local.hoisted)
(infer_type . (_) @local.hoisted)
(index_signature name: (_) @skip)
(export_specifier alias: (_) @skip)
(tuple_type (_ name: (identifier) @skip))
(call_expression
  function: (member_expression object: (_) @local.each property: (_) @_method)
  arguments: (arguments . (arrow_function
    [parameter: (_) @local parameters: (formal_parameters . (required_parameter pattern: (_) @local))]))
  (#any-of? @_method "map" "flatMap" "forEach" "filter" "find" "findIndex" "findLast" "some" "every"))
(call_expression
  function: (identifier)
  arguments: (arguments . (arrow_function
    [parameter: (_) @local.hoisted
     parameters: (formal_parameters . (required_parameter pattern: (_) @local.hoisted) .)])) @local.value)

(method_definition name: (property_identifier) @implied)
(call_expression function: (super) @implied)
(string_fragment) @text
