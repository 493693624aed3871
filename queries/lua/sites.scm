(function_call name: [(identifier) @call.name (dot_index_expression field: (identifier) @call.name)]) @call
