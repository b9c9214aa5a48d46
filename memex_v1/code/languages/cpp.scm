; These add to the patterns of c.scm.
(namespace_definition name: (_) @name body: (_) @body) @namespace
(class_specifier name: (_) @name body: (_) @body) @class
(_
  (base_class_clause [(type_identifier) (template_type) (qualified_identifier)] @base)
  body: (_)) @class
(enum_specifier ["class" "struct"] name: (_) @name body: (_) @body) @class
(alias_declaration name: (_) @name type: (_) @type) @variable
(concept_definition name: (_) @name) @variable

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
