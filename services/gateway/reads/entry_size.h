#pragma once

/* SQL for about how many bytes a row of `transcript` holds, without fetching its large values. */
#define ENTRY_SIZE_SQL "(octet_length(text) + coalesce(pg_column_size(tool_call), 0))"
