"""Records as people and programs read them. Nothing here touches a host or the database."""
