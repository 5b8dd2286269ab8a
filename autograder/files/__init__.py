"""Reading and writing what people save: text, tables, archives and folders."""
