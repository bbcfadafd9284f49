DELETE FROM ws.app_user WHERE realm = @realm AND number = @number;
