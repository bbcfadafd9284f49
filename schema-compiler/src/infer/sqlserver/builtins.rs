//! Lists of SQL Server's own functions.

use argentsea_catalog::Nullability::{self, NotNull, Nullable, Unknown};

/// Functions whose type does not depend on their arguments: the type, its size, the nullability
/// (`None` where it is that of the arguments) and the names.
#[rustfmt::skip]
pub const FIXED: &[(&str, &str, Option<Nullability>, &str)] = &[
    ("int", "", None, " ascii unicode datediff datepart day month year difference isjson json_path_exists "),
    ("int", "", Some(NotNull), " checksum binary_checksum isdate isnumeric grouping_id "),
    ("int", "", Some(Unknown), " error_line error_number error_severity error_state object_id schema_id type_id \
        objectproperty columnproperty indexproperty database_principal_id user_id suser_id is_member is_rolemember \
        is_srvrolemember has_perms_by_name has_dbaccess trigger_nestlevel "),
    ("bigint", "", None, " datediff_big "),
    ("bigint", "", Some(NotNull), " row_number rank dense_rank ntile rowcount_big current_transaction_id "),
    ("bigint", "", Some(Unknown), " change_tracking_current_version change_tracking_min_valid_version "),
    ("smallint", "", Some(Unknown), " xact_state col_length cursor_status applock_test "),
    ("tinyint", "", Some(NotNull), " grouping "),
    ("float", "", None, " acos asin atan atn2 cos cot exp log log10 pi rand sin sqrt square tan "),
    ("float", "", Some(NotNull), " percent_rank cume_dist "),
    ("float", "", Some(Unknown), " percentile_cont "),
    ("numeric", "38,0", Some(Unknown), " scope_identity ident_current ident_incr ident_seed "),
    ("date", "", None, " datefromparts eomonth "),
    ("time", "", None, " timefromparts "),
    ("datetime", "", None, " getdate getutcdate datetimefromparts "),
    ("smalldatetime", "", None, " smalldatetimefromparts "),
    ("datetime2", "7", None, " sysdatetime sysutcdatetime datetime2fromparts "),
    ("datetimeoffset", "7", None, " sysdatetimeoffset datetimeoffsetfromparts "),
    ("uniqueidentifier", "", None, " newid newsequentialid "),
    ("char", "1", None, " char "),
    ("nchar", "1", None, " nchar "),
    ("varchar", "5", None, " soundex "),
    ("varchar", "8000", None, " space str "),
    ("nvarchar", "30", None, " datename "),
    ("nvarchar", "258", None, " quotename "),
    ("nvarchar", "4000", None, " format "),
    ("nvarchar", "4000", Some(Nullable), " json_value "),
    ("nvarchar", "4000", Some(Unknown), " error_message original_login "),
    ("nvarchar", "2048", Some(Unknown), " formatmessage "),
    ("nvarchar", "128", Some(Unknown), " app_name col_name db_name error_procedure host_name object_name \
        object_schema_name parsename schema_name suser_name suser_sname type_name user_name applock_mode "),
    ("nvarchar", "max", None, " string_escape "),
    ("nvarchar", "max", Some(Unknown), " json_query json_modify json_object json_array object_definition "),
    ("varbinary", "8000", None, " hashbytes crypt_gen_random "),
    ("varbinary", "max", None, " compress decompress "),
    ("varbinary", "128", Some(Unknown), " context_info "),
    ("binary", "8", Some(NotNull), " min_active_rowversion "),
    ("sql_variant", "", Some(Unknown), " serverproperty session_context databasepropertyex objectpropertyex \
        connectionproperty sql_variant_property sessionproperty "),
];

/// Functions whose first argument is a word such as `day`.
pub const DATE_PARTS: &[&str] = &[
    "dateadd",
    "datediff",
    "datediff_big",
    "datepart",
    "datename",
    "datetrunc",
    "date_bucket",
];
