# Parses each file with the grammar of SQL Server 2016, the oldest supported version.
param(
    [Parameter(Mandatory)] [string] $Assembly,
    [Parameter(Mandatory, ValueFromRemainingArguments)] [string[]] $Files
)
$ErrorActionPreference = 'Stop'
Add-Type -Path $Assembly

function Get-SyntaxErrors([string] $Sql) {
    $parser = [Microsoft.SqlServer.TransactSql.ScriptDom.TSql130Parser]::new($true)
    $found = $null
    $null = $parser.Parse([System.IO.StringReader]::new($Sql), [ref] $found)
    $found
}

$broken = "SELECT 1;`nGO`nCREATE PROCEDURE p AS SELECT a, FROM t;"
$rejection = Get-SyntaxErrors $broken | Select-Object -First 1
if ($rejection.Line -ne 3) { throw 'the parser did not find the mistake in a broken script' }
"a broken script is rejected: $($rejection.Message)"

$failed = 0
foreach ($file in $Files) {
    $found = @(Get-SyntaxErrors ([System.IO.File]::ReadAllText($file)))
    $found | ForEach-Object { "${file}:$($_.Line):$($_.Column): $($_.Message)" }
    if ($found) { $failed++ }
}
"$($Files.Count - $failed) of $($Files.Count) T-SQL scripts parse"
exit [int]($failed -gt 0)
