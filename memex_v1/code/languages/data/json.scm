(pair key: (_) @name) @key
(array (object) @key @name @body)
