(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters) @function
(method_declaration body: (_) @body) @function
(method_declaration (throws (_) @trait)) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(constructor_declaration (throws (_) @trait)) @function
(compact_constructor_declaration name: (_) @name body: (_) @body) @function

(class_declaration name: (_) @name body: (_) @body) @class
(class_declaration (superclass (_) @base)) @class
(class_declaration (super_interfaces (type_list (_) @base))) @class
(class_declaration (modifiers "abstract" @trait)) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(interface_declaration (extends_interfaces (type_list (_) @base))) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(enum_declaration (super_interfaces (type_list (_) @base))) @class
(record_declaration name: (_) @name body: (_) @body) @class
(record_declaration (super_interfaces (type_list (_) @base))) @class
(annotation_type_declaration name: (_) @name body: (_) @body) @class

(field_declaration type: (_) @type declarator: (_ name: (_) @name)) @field
(constant_declaration type: (_) @type declarator: (_ name: (_) @name)) @field
(record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @name) @field))
(annotation_type_element_declaration type: (_) @type name: (_) @name) @field
(enum_constant name: (_) @name) @field

(static_initializer "static" @name (block) @body) @function

(lambda_expression) @scope
(class_body (block) @scope)
(field_declaration (modifiers "private" @private)) @field
(import_declaration) @import

;; uses
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope
[(switch_rule) (class_declaration) (interface_declaration) (record_declaration)] @scope
(lambda_expression parameters: [(formal_parameters) (inferred_parameters)] @parameters)
(lambda_expression parameters: (identifier) @local)

(local_variable_declaration
  type: (_) @local.type
  declarator: (_ name: (_) @local)
  (#not-eq? @local.type "var"))
(local_variable_declaration declarator: (_ name: (_) @local value: (_) @local.value))
(resource type: (_) @local.type name: (_) @local (#not-eq? @local.type "var"))
(resource name: (_) @local value: (_) @local.value)
(enhanced_for_statement type: (_) @local.type name: (_) @local (#not-eq? @local.type "var"))
(enhanced_for_statement name: (_) @local value: (_) @local.each)
(catch_formal_parameter (catch_type . (_) @local.type) name: (_) @local)
(instanceof_expression right: (_) @local.type name: (_) @local)
(type_pattern (_) @local.type . (identifier) @local)
(record_pattern_component (_) @local.type . (identifier) @local)
(type_parameter (type_identifier) @local)
(type_parameter (type_identifier) @local (type_bound . (_) @local.type .))
(block (_ name: (_) @local body: (class_body)))
(object_creation_expression (class_body (field_declaration declarator: (_ name: (_) @local))))

(method_invocation object: (_) @qualifier)
(method_invocation !object name: (_) @unshadowed)
(switch_block (_ (switch_label (identifier) @implied)))
(class_body
  (method_declaration (modifiers (marker_annotation name: (_) @_mark)) name: (_) @implied)
  (#eq? @_mark "Override"))

[(package_declaration) (module_declaration) (break_statement) (continue_statement)] @skip
(labeled_statement . (identifier) @skip)
(element_value_pair key: (_) @skip)
[(string_fragment) (multiline_string_fragment)] @text
