"""The grammars' node types, by what they are. Where grammars share a type, they agree on it."""


def _kinds(text: str) -> frozenset[str]:
    return frozenset(text.split())


BLOCKS = _kinds("""
    block statement_block statement_list compound_statement statements body_statement block_body
    constructor_body then else""")
CLASSES = _kinds("""
    class_definition class_body class_declaration declaration_list field_declaration_list
    class singleton_class module object_literal""")
CLOSURES = _kinds("""
    lambda function_definition generator_expression arrow_function function_expression
    function_declaration generator_function generator_function_declaration method_definition
    func_literal closure_expression async_block function_item lambda_expression lambda_literal
    anonymous_function anonymous_method_expression local_function_statement do_block block
    method query_expression defer_statement""")
IFS = _kinds("""
    if_statement if_expression elif_clause else_if_clause if elsif unless if_modifier
    unless_modifier""")
ARMS = _kinds(
    "switch_case switch_default case_statement switch_block_statement_group switch_section"
)
CHOICES = _kinds("conditional_expression ternary_expression conditional")
LOOPS_OVER = _kinds("for_statement for_in_statement enhanced_for_statement foreach_statement")
JUMPS = _kinds("""
    return_statement return_expression return control_transfer_statement raise_statement
    throw_statement throw_expression""")

CALLS = _kinds("""
    call call_expression method_invocation invocation_expression function_call_expression
    member_call_expression nullsafe_member_call_expression scoped_call_expression
    macro_invocation""")
ARGUMENTS = _kinds("""
    argument_list arguments value_arguments call_suffix annotated_lambda token_tree block do_block
    generator_expression template_string""")
ARGUMENT = _kinds("keyword_argument argument value_argument")
MEMBERS = _kinds("""
    attribute member_expression selector_expression field_expression field_access
    navigation_expression member_access_expression scoped_identifier qualified_identifier
    scope_resolution class_constant_access_expression""")
SUBSCRIPTS = _kinds("""
    subscript subscript_expression index_expression array_access element_access_expression
    element_reference""")
OPERATIONS = _kinds("""
    binary_operator boolean_operator comparison_operator not_operator unary_operator
    binary_expression unary_expression binary unary prefix_unary_expression unary_op_expression
    additive_expression multiplicative_expression comparison_expression equality_expression
    conjunction_expression disjunction_expression prefix_expression nil_coalescing_expression
    infix_expression is_pattern_expression""")
ASSIGNMENTS = _kinds("""
    assignment augmented_assignment assignment_expression augmented_assignment_expression
    assignment_statement short_var_declaration compound_assignment_expr operator_assignment""")
CASTS = _kinds("cast_expression type_cast_expression type_conversion_expression")

# These evaluate all their parts, in order, and make a new value of them.
COLLECTIONS = _kinds("""
    tuple list dictionary set array object hash array_expression tuple_expression array_literal
    array_creation_expression composite_literal struct_expression""")
STRINGS = _kinds("""
    string concatenated_string template_string string_literal interpreted_string_literal
    raw_string_literal interpolated_string_expression verbatim_string_literal encapsed_string
    line_string_literal multi_line_string_literal multiline_string_literal""")
# These only hold their parts together.
GROUPS = ARGUMENT | _kinds("""
    argument_list arguments value_arguments call_suffix expression_list pair interpolation
    template_substitution interpolated_expression array_element_initializer literal_value
    keyed_element literal_element field_initializer_list field_initializer navigation_suffix
    bracketed_argument_list subscript_argument_list directly_assignable_expression
    format_specifier""")

NUMBERS = _kinds("""
    integer float number int_literal float_literal integer_literal real_literal number_literal
    decimal_integer_literal decimal_floating_point_literal hex_integer_literal""")
CONSTANTS = _kinds("true false none null nil undefined boolean boolean_literal null_literal")
VARIABLES = _kinds("identifier simple_identifier variable_name implicit_parameter")
ANNOTATIONS = _kinds("type type_annotation type_arguments type_parameters")
IMPORTS = _kinds("import_statement import_from_statement global_statement nonlocal_statement")
