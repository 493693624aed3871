; Patterns stay shallow: deep ones are quadratic on long chains of calls.
(call function: (identifier) @call.name) @call
(call function: (attribute attribute: (identifier) @call.name)) @call

(assignment left: (attribute attribute: (identifier) @write))
(augmented_assignment left: (attribute attribute: (identifier) @write @touch))
(pattern_list (attribute attribute: (identifier) @write))
(global_statement (identifier) @write)

(call function: (attribute object: [(identifier) @touch (attribute attribute: (identifier) @touch)]))
(assignment left: (subscript value: [(identifier) @touch (attribute attribute: (identifier) @touch)]))
