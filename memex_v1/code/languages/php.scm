; Namespaces are no symbols: php.py reads a file's namespace where it has to tell namesakes apart.
(class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @class
(trait_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(class_declaration (base_clause (_) @base)) @class
(interface_declaration (base_clause (_) @base)) @class
(class_declaration (class_interface_clause (_) @base)) @class
(enum_declaration (class_interface_clause (_) @base)) @class
(class_declaration body: (_ (use_declaration [(name) (qualified_name)] @base))) @class
(trait_declaration body: (_ (use_declaration [(name) (qualified_name)] @base))) @class

(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @function
(method_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_)? @body) @function
(method_declaration (static_modifier) @trait) @function

(property_declaration type: (_)? @type (property_element name: (_ (name) @name))) @field
(property_declaration (static_modifier) @trait) @field
(property_declaration (visibility_modifier "private") @private) @field
(const_declaration (visibility_modifier "private") @private) @variable
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @name)) @attribute
(assignment_expression
  left: (member_access_expression object: (_) @_this name: (name) @name)
  right: (_) @value
  (#eq? @_this "$this")) @attribute
(enum_case name: (_) @name) @field
(const_declaration (const_element . (name) @name)) @variable
(expression_statement
  (function_call_expression
    function: (name) @_define
    arguments: (_ . (argument (_ (string_content) @name))))
  (#eq? @_define "define")) @variable

(namespace_use_declaration) @import
[(anonymous_function) (arrow_function) (anonymous_class)] @scope

;; uses
(anonymous_function parameters: (_) @parameters)
(arrow_function parameters: (_) @parameters)

(assignment_expression left: [(variable_name) (list_literal)] @local right: (_) @local.value)
(foreach_statement "as" . (_) @local)
(catch_clause type: (_) @local.type name: (_) @local)

(member_call_expression object: (_) @qualifier)
(nullsafe_member_call_expression object: (_) @qualifier)
(scoped_call_expression scope: (_) @qualifier)

(variable_name (name) @skip)
(qualified_name (_) @skip)
(namespace_definition name: (_) @skip)
(argument name: (_) @skip)
[(string_content) (nowdoc_string)] @text
