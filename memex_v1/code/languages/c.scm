; c.py finds the name in a @declarator, and tells a prototype from a variable.
(function_definition type: (_)? @type declarator: (_) @declarator body: (_)? @body) @function
(declaration type: (_)? @type declarator: (_) @declarator) @variable
(field_declaration type: (_) @type declarator: (_) @declarator) @variable

(struct_specifier name: (_) @name body: (_) @body) @class
(union_specifier name: (_) @name body: (_) @body) @class
; The name alone stands for an enum, since its constants belong to the scope around it.
((enum_specifier name: (_) @name @class body: (_)) @_enum
  (#not-match? @_enum "^enum\\s+(class|struct)\\b"))
(enumerator name: (_) @name) @variable

(type_definition
  type: (_ !body) @type
  declarator: (_) @name
  (#not-match? @type "^(struct|union|enum)\\s")) @variable
(type_definition type: (_ !name body: (field_declaration_list) @body) declarator: (_) @name) @class
(type_definition type: (enum_specifier !name) declarator: (_) @name @class)
; `typedef struct Cart Cart` adds no name.
(type_definition
  type: [
    (struct_specifier name: (_) @_tag)
    (union_specifier name: (_) @_tag)
    (enum_specifier name: (_) @_tag)] @type
  declarator: (_) @name @variable
  (#not-eq? @name @_tag))

(preproc_def name: (_) @name) @variable
(preproc_function_def name: (_) @name parameters: (_) @parameters value: (_)? @body) @function
(preproc_include) @import

;; uses
[(compound_statement) (for_statement) (field_declaration)] @scope
(parameter_declaration declarator: (_ (parameter_list) @skip))
(field_declaration declarator: (_ parameters: (_) @parameters))

(declaration
  type: (_) @local.type
  declarator: [
    (identifier) @local
    (_ declarator: (identifier) @local)
    (_ declarator: (_ declarator: (identifier) @local))
    (_ declarator: (_ declarator: (_ declarator: (identifier) @local)))])
(parenthesized_declarator (pointer_declarator declarator: (identifier) @local))

(string_content) @text
