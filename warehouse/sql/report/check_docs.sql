FROM check_docs ORDER BY check_name <> 'valid_reply', check_name
