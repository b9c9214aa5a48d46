; TypeScript declares its fields, so there an assignment may be to one that is inherited.
(assignment_expression
  left: (member_expression object: (this) property: (_) @name)
  right: (_) @value) @attribute

;; uses
