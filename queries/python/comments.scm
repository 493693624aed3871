(comment) @comment
[(expression_statement) (return_statement) (assert_statement) (raise_statement) (with_clause)] @statement
(if_statement condition: (_) @statement)
(while_statement condition: (_) @statement)
(for_statement right: (_) @statement)
