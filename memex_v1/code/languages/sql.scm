(create_table . (_)* . (object_reference name: (_) @name)) @key
(column_definition name: (_) @name) @key
