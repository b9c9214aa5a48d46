(function_item name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(function_signature_item name: (_) @name parameters: (_) @parameters) @function
(function_item return_type: (_) @type) @function
(function_signature_item return_type: (_) @type) @function
(function_item parameters: (_) @type !return_type) @function
(function_signature_item parameters: (_) @type !return_type) @function
(function_item (function_modifiers ["async" "unsafe"] @trait)) @function
(function_item (function_modifiers "const" @grant)) @function
(function_signature_item (function_modifiers ["async" "unsafe"] @trait)) @function
(macro_definition name: (_) @name . (_) @body) @function
; The methods that a derive gives, of those that are called by name.
(attribute (identifier) @_derive (token_tree (identifier) @name @function @derived)
  (#eq? @_derive "derive")
  (#any-of? @name "Clone" "Default"))

(struct_item name: (_) @name) @class
(struct_item body: (field_declaration_list) @body) @class
(struct_item body: (ordered_field_declaration_list) @parameters) @class
(union_item name: (_) @name body: (_) @body) @class
(enum_item name: (_) @name body: (_) @body) @class
(trait_item name: (_) @name body: (_) @body) @class
(trait_item bounds: (_ [(type_identifier) (scoped_type_identifier) (generic_type)] @base)) @class
(impl_item type: (_) @name) @extension
(mod_item name: (_) @name body: (_) @body) @namespace

(field_declaration name: (_) @name type: (_) @type) @field
(enum_variant name: (_) @name) @field
(enum_variant body: (_) @trait) @field
(const_item name: (_) @name type: (_) @type) @variable
(static_item name: (_) @name type: (_) @type) @variable
(type_item name: (_) @name type: (_) @type) @variable
(associated_type name: (_) @name) @variable

[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import

;; uses
[(block) (closure_expression) (match_arm) (if_expression) (while_expression) (for_expression)] @scope
[(impl_item) (struct_item) (enum_item) (trait_item) (type_item)] @scope
(closure_parameters) @parameters

(let_declaration pattern: (_) @local)
(let_declaration pattern: (_) @local type: (_) @local.type)
(let_declaration pattern: (_) @local value: (_) @local.value)
(let_declaration
  pattern: (tuple_struct_pattern type: (_) @_wrapper . (_) @local)
  value: (_) @local.value
  (#any-of? @_wrapper "Some" "Ok"))
(let_condition
  pattern: (tuple_struct_pattern type: (_) @_wrapper . (_) @local)
  value: (_) @local.value
  (#any-of? @_wrapper "Some" "Ok"))
(for_expression pattern: (_) @local value: (_) @local.each)
(type_parameter name: (_) @local)
(type_parameter name: (_) @local bounds: (_) @local.type)
(const_parameter name: (_) @local)
(block
  [(function_item name: (_) @local.hoisted) (struct_item name: (_) @local.hoisted)
   (enum_item name: (_) @local.hoisted) (const_item name: (_) @local.hoisted)
   (static_item name: (_) @local.hoisted) (type_item name: (_) @local.hoisted)
   (macro_definition name: (_) @local.hoisted)])
([(scoped_identifier path: (identifier) @unshadowed)
  (scoped_type_identifier path: (identifier) @unshadowed)
  (macro_invocation macro: (identifier) @unshadowed)]
  (#match? @unshadowed "^[a-z]"))

; In a pattern, a name in lower case is a new variable, and any other is a constant or a variant.
([(match_pattern . (identifier) @local)
  (tuple_struct_pattern (identifier) @local)
  (tuple_pattern (identifier) @local)
  (slice_pattern (identifier) @local)
  (captured_pattern . (identifier) @local)
  (ref_pattern (identifier) @local)
  (mut_pattern (identifier) @local)
  (reference_pattern (identifier) @local)
  (field_pattern pattern: (identifier) @local)]
  (#match? @local "^[a-z_]"))
(shorthand_field_identifier) @local

; A macro's arguments are bare tokens.
(token_tree "|" . (identifier) @local . "|")
(token_tree "let" . (identifier) @local)
(token_tree (identifier) @qualifier @unshadowed . "::")
(token_tree ["(" "{" ","] . (identifier) @skip . ["=" ":"])
(macro_invocation macro: (identifier) @_macro (#any-of? @_macro "cfg" "quote" "stringify")) @skip

[(attribute_item) (inner_attribute_item) (lifetime) (label) (line_comment) (block_comment)] @skip
(impl_item trait: (_) body: (_ (function_item name: (_) @implied)))
(type_binding name: (_) @skip)
(string_content) @text
