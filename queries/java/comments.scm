[(line_comment) (block_comment)] @comment
[(expression_statement) (return_statement) (local_variable_declaration) (field_declaration) (throw_statement)] @statement
(if_statement condition: (_) @statement)
(enhanced_for_statement value: (_) @statement)
