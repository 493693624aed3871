(comment) @comment
[(function_call) (variable_declaration) (assignment_statement) (return_statement)] @statement
