(block_mapping_pair key: (_) @name) @key
(flow_pair key: (_) @name) @key
(document (_ (_ [(block_mapping_pair) (flow_pair)] @key))) @owner

(block_sequence_item (_ [(block_mapping) (flow_mapping)])) @key @name @body
(flow_sequence (flow_node (flow_mapping)) @key @name @body)

; A key's type is its anchor, and its bases are the anchors that it takes values from.
(block_mapping_pair value: (_ (anchor) @type)) @key
(block_mapping_pair value: (flow_node (alias) @base)) @key
(block_mapping_pair value: (flow_node (flow_sequence (flow_node (alias) @base)))) @key
