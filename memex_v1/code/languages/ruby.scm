; A module is a class here: it has methods, and is a base of what includes it.
(class name: (_) @name body: (_)? @body) @class
(module name: (_) @name body: (_)? @body) @class
(class name: (scope_resolution scope: (_) @owner)) @class
(module name: (scope_resolution scope: (_) @owner)) @class
(class superclass: (superclass (_) @base)) @class
(assignment
  left: (constant) @name
  right: (call receiver: (constant) @_maker)
  (#any-of? @_maker "Struct" "Data" "Class" "Module")) @class
(assignment
  left: (constant)
  right: (call receiver: (constant) @_maker arguments: (_ (simple_symbol) @name @field))
  (#any-of? @_maker "Struct" "Data"))
(class
  body: (_ (call !receiver method: (_) @_verb arguments: (_ [(constant) (scope_resolution)] @base)))
  (#any-of? @_verb "include" "extend" "prepend")) @class
(module
  body: (_ (call !receiver method: (_) @_verb arguments: (_ [(constant) (scope_resolution)] @base)))
  (#any-of? @_verb "include" "extend" "prepend")) @class

(method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @function
(singleton_method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @function
(alias name: (_) @name alias: (_) @value) @function
(call
  !receiver
  method: (_) @_verb
  arguments: (_ (simple_symbol) @name @value @function)
  (#any-of? @_verb "attr_reader" "attr_writer" "attr_accessor"))
(call
  !receiver
  method: (_) @_verb
  arguments: (_ . (simple_symbol) @name)
  (#any-of? @_verb "define_method" "alias_method" "scope")) @function

(assignment left: [(constant) (class_variable) (global_variable)] @name right: (_) @value) @variable
(assignment left: (instance_variable) @name right: (_) @value) @attribute
(operator_assignment left: (instance_variable) @name operator: "||=" right: (_) @value) @attribute

(program (call method: (_) @_verb (#any-of? @_verb "require" "require_relative")) @import)
(program (call block: (_) @scope))

;; uses
[(block) (do_block) (lambda) (class) (module)] @scope
[(block_parameters) (lambda_parameters)] @parameters

(assignment left: [(identifier) (left_assignment_list)] @local right: (_) @local.value)
(operator_assignment left: (identifier) @local operator: "||=" right: (_) @local.value)
(call
  !receiver
  method: (_) @_verb
  arguments: (_ . (simple_symbol) @local.hoisted)
  block: (_) @local.value
  (#any-of? @_verb "let" "let!" "subject"))
(do_block body: (_ (method name: (_) @local.hoisted)))
(block_parameter name: (_) @local)
(exception_variable (identifier) @local)
(for pattern: (_) @local)
(in_clause pattern: [(identifier) @local (_ (identifier) @local)])

(call receiver: (_) @qualifier method: (_) @_method (#not-eq? @_method "new"))
[(string_content) (heredoc_content) (simple_symbol)] @text
