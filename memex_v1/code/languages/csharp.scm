; Namespaces are no symbols: one spreads over many files, and its types are used without it.
(class_declaration name: (_) @name body: (_)? @body) @class
(struct_declaration name: (_) @name body: (_)? @body) @class
(interface_declaration name: (_) @name body: (_)? @body) @class
(record_declaration name: (_) @name body: (_)? @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(class_declaration (parameter_list) @parameters) @class
(struct_declaration (parameter_list) @parameters) @class
(record_declaration (parameter_list) @parameters) @class
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @field))
(_ (base_list [(identifier) (generic_name) (qualified_name) (primary_constructor_base_type)] @base)) @class

(method_declaration returns: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(method_declaration (modifier "static") @trait) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(local_function_statement type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(delegate_declaration type: (_) @type name: (_) @name parameters: (_) @parameters) @function
(operator_declaration type: (_) @type operator: _ @name parameters: (_) @parameters body: (_)? @body) @function
(conversion_operator_declaration "operator" @name type: (_) @type parameters: (_) @parameters body: (_)? @body) @function
(indexer_declaration type: (_) @type "this" @name parameters: (_) @parameters [(accessor_list) (arrow_expression_clause)] @body) @function
(destructor_declaration "~" @name body: (_) @body) @function

; A property with code of its own stands alone, like a method.
(property_declaration type: (_) @type name: (_) @name) @field
(property_declaration value: (arrow_expression_clause "=>" @trait) @body) @function
(property_declaration accessors: (_ (accessor_declaration "get" @trait body: (_))) @body) @function
(event_declaration type: (_) @type name: (_) @name) @field
(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @field
(event_field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name))) @field
((field_declaration) @field @private (#not-match? @private "^[^=]*(public|internal|protected)\\s"))
(enum_member_declaration name: (_) @name) @field

(using_directive) @import
[(lambda_expression) (anonymous_method_expression)] @scope

;; uses
[(block) (for_statement) (foreach_statement) (catch_clause) (query_expression) (switch_expression_arm)
 (class_declaration) (struct_declaration) (record_declaration)] @scope
(lambda_expression parameters: (parameter_list) @parameters)
(anonymous_method_expression (parameter_list) @parameters)
(implicit_parameter) @local
(type_parameter name: (_) @local.hoisted)

(variable_declaration type: (_) @local.type (variable_declarator name: (_) @local) (#not-eq? @local.type "var"))
(variable_declaration type: (implicit_type) (variable_declarator name: (_) @local (_) @local.value))
(foreach_statement type: (_) @local.type left: (_) @local)
(catch_declaration type: (_) @local.type name: (_) @local)
(declaration_pattern type: (_) @local.type name: (_) @local)
(declaration_expression type: (_) @local.type name: (_) @local)
(recursive_pattern name: (_) @local)
(parenthesized_variable_designation name: (_) @local)
(from_clause name: (_) @local)
(let_clause . (identifier) @local)

(namespace_declaration name: (_) @skip)
(file_scoped_namespace_declaration name: (_) @skip)
(argument name: (_) @skip)
(attribute_argument name: (_) @skip)
(tuple_element name: (_) @skip)
(_ name: (generic_name (identifier) @skip))
[(string_literal_content) (string_content) (raw_string_content)] @text
