; Patterns stay shallow: deep ones are quadratic on long chains of calls.
(method_invocation name: (identifier) @call.name) @call
(method_reference "::" (identifier) @call.name) @call
(object_creation_expression type: (_) @call.name) @call
(explicit_constructor_invocation constructor: (_) @call.name) @call

(assignment_expression left: [(identifier) @write (field_access field: (identifier) @write)])

(method_invocation object: [(identifier) @touch (field_access field: (identifier) @touch)])
