; These add to the patterns of c.scm.
(namespace_definition name: (_) @name body: (_) @body) @namespace
(class_specifier name: (_) @name body: (_) @body) @class
(_
  (base_class_clause [(type_identifier) (template_type) (qualified_identifier)] @base)
  body: (_)) @class
(enum_specifier ["class" "struct"] name: (_) @name body: (_) @body) @class
(alias_declaration name: (_) @name type: (_) @type) @variable
(concept_definition name: (_) @name) @variable

(field_declaration
  type: (_) @type
  declarator: [
    (function_declarator declarator: (_) @name parameters: (_) @parameters)
    (_ (function_declarator declarator: (_) @name parameters: (_) @parameters))
    (_ (_ (function_declarator declarator: (_) @name parameters: (_) @parameters)))]
  (#not-match? @name "^[(]")) @function
(field_declaration type: (_) @type declarator: (reference_declarator (field_identifier) @name)) @field
(declaration type: (_) @type declarator: (reference_declarator (function_declarator))) @function
(declaration
  type: (_) @type
  declarator: (init_declarator declarator: (reference_declarator (_) @name))) @variable
(function_definition declarator: (operator_cast type: (_) @name)) @function

; A member that is defined outside its class.
(function_definition
  declarator: [
    (_ declarator: (qualified_identifier scope: (_) @owner name: (_ !scope)))
    (_ declarator: (qualified_identifier name: (_ scope: (_) @owner)))
    (_ (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (_ !scope))))
    (_ (function_declarator declarator: (qualified_identifier name: (_ scope: (_) @owner))))]) @function
(declaration
  declarator: [
    (qualified_identifier scope: (_) @owner)
    (_ declarator: (qualified_identifier scope: (_) @owner))]) @variable

[(using_declaration) (namespace_alias_definition)] @import
[(lambda_expression) (friend_declaration)] @scope

;; uses
[(for_range_loop) (catch_clause) (if_statement) (template_declaration)] @scope
(lambda_expression declarator: (_ parameters: (_) @parameters))
(catch_clause parameters: (_) @parameters)
(template_parameter_list (_ . (type_identifier) @local .))
(template_parameter_list (_ declarator: (identifier) @local))

(declaration
  type: (_) @local.type
  declarator: (init_declarator declarator: (reference_declarator (identifier) @local)))
(declaration
  type: (placeholder_type_specifier)
  declarator: (init_declarator
    declarator: [(identifier) @local (_ (identifier) @local .)]
    value: (_) @local.value))
(declaration type: (placeholder_type_specifier) declarator: (identifier) @local value: (_) @local.value)
(for_range_loop type: (_) @local.type declarator: [(identifier) @local (_ (identifier) @local)])
(structured_binding_declarator (identifier) @local)

(qualified_identifier name: (_ name: [(identifier) (type_identifier)] @skip))
(raw_string_content) @text
