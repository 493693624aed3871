(comment) @comment
[(command) (redirected_statement) (pipeline)] @statement
