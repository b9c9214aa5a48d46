(pair . [(bare_key) (quoted_key)] @name) @key
(pair . (dotted_key . (_) @owner (_) @name .)) @key
(table . [(bare_key) (quoted_key)] @name) @key
(table . (dotted_key . (_) @owner (_) @name .)) @key

(table_array_element . (_) @owner) @key @name @body
(array (inline_table) @key @name @body)
