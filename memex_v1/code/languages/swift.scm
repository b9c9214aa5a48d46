(class_declaration name: (type_identifier) @name body: (_) @body) @class
(protocol_declaration name: (_) @name body: (_) @body) @class
(class_declaration name: (type_identifier) (inheritance_specifier (_) @base)) @class
(protocol_declaration (inheritance_specifier (_) @base)) @class
(class_declaration "extension" name: (user_type) @name) @extension
(typealias_declaration "typealias" . (_) @name "=" . (_) @type) @variable
(associatedtype_declaration "associatedtype" . (_) @name) @variable
(enum_entry name: (_) @name) @field
(enum_entry data_contents: (_) @type) @field

; swift.py finds their parts: patterns for them take the grammar half a second to compile.
[(function_declaration) (protocol_function_declaration) (init_declaration) (deinit_declaration)
 (subscript_declaration)] @function

(property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(property_declaration (type_annotation ":" . (_) @type)) @variable
(property_declaration value: (_) @value) @variable
(property_declaration (modifiers (visibility_modifier) @private) (#eq? @private "private")) @variable
(protocol_property_declaration name: (pattern bound_identifier: (_) @name) (type_annotation ":" . (_) @type)) @field
; A computed property stands alone, like a method.
(property_declaration (value_binding_pattern "var" @trait) computed_value: (_) @body) @function

(import_declaration) @import
(lambda_literal) @scope

;; uses
[(for_statement) (if_statement) (while_statement) (switch_entry) (catch_block) (class_declaration)] @scope
(type_parameter . (type_identifier) @local.hoisted)

(parameter name: (simple_identifier) @local . ":" (parameter_modifiers)? . [(user_type) (optional_type)] @local.type)
(parameter name: (simple_identifier) @local)
(lambda_parameter name: (simple_identifier) @local)
(pattern bound_identifier: (_) @local)
(pattern "(" (pattern . (simple_identifier) @local .))
(property_declaration name: (pattern bound_identifier: (_) @local) . (type_annotation ":" . (_) @local.type))
(property_declaration name: (pattern bound_identifier: (_) @local) . "=" . value: (_) @local.value)
(_ bound_identifier: (_) @local . "=" . (_) @local.value)
(_ bound_identifier: (_) @local . (type_annotation ":" . (_) @local.type))

(navigation_suffix) @skip
(value_argument_label) @skip
(parameter external_name: (_) @skip)
(tuple_type_item (simple_identifier) @skip)
(tuple_expression name: (_) @skip)
(enum_type_parameters (simple_identifier) @skip)
(user_type (type_identifier) @skip)
[(line_str_text) (multi_line_str_text)] @text
