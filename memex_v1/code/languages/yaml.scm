(block_mapping_pair key: (_) @name) @key
(flow_pair key: (_) @name) @key
(document (_ (_ [(block_mapping_pair) (flow_pair)] @key))) @owner

(block_sequence_item (_ [(block_mapping) (flow_mapping)])) @key @name @body
(flow_sequence (flow_node (flow_mapping)) @key @name @body)
