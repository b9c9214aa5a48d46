; The members of a companion belong to the class around it, which is how they are used.
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(class_declaration [(class_body) (enum_class_body)] @body) @class
(object_declaration (class_body) @body) @class
(class_declaration (primary_constructor (class_parameters) @parameters)) @class
(class_declaration (delegation_specifiers (_ [(user_type) @base (_ . (user_type) @base)]))) @class
(object_declaration (delegation_specifiers (_ [(user_type) @base (_ . (user_type) @base)]))) @class
(class_parameter ["val" "var"] (identifier) @name ":" . (_) @type) @field
(enum_entry (identifier) @name) @field
(type_alias type: (_) @name "=" . (_) @type) @variable

(function_declaration name: (_) @name (function_value_parameters) @parameters) @function
(function_declaration (function_value_parameters) ":" . (_) @type) @function
(function_declaration (function_body) @body) @function
(function_declaration (function_body "=" . (_) @value)) @function
(function_declaration (modifiers (function_modifier "suspend") @trait)) @function
(source_file (function_declaration [(user_type) (nullable_type)] @owner . name: (_)) @function)
(secondary_constructor "constructor" @name (function_value_parameters) @parameters (block)? @body) @function

(property_declaration (variable_declaration (identifier) @name)) @variable
(property_declaration (variable_declaration ":" . (_) @type)) @variable
(property_declaration "=" . (_) @value) @variable
(source_file (property_declaration [(user_type) (nullable_type)] @owner . (variable_declaration)) @variable)
(property_declaration (modifiers (visibility_modifier "private") @private)) @variable
; A property with a getter stands alone, like a method.
(property_declaration (getter "get" @trait (function_body) @body)) @function

(import) @import
[(lambda_literal) (anonymous_function) (anonymous_initializer) (object_literal)] @scope

;; uses
[(block) (for_statement) (catch_block) (when_expression) (class_declaration) (setter)] @scope
(anonymous_function (function_value_parameters) @parameters)
(type_parameter (identifier) @local.hoisted)

(variable_declaration (identifier) @local)
(variable_declaration (identifier) @local ":" . (_) @local.type)
(property_declaration (variable_declaration (identifier) @local) "=" . (_) @local.value)
(catch_block (identifier) @local . (_) @local.type)
(setter (identifier) @local)

(package_header) @skip
(value_argument (identifier) @skip . "=")
(_ label: (_) @skip)
(user_type (identifier) @skip)
(string_content) @text
