# Parses each file with the grammar of SQL Server 2016, the oldest supported version.
param(
    [Parameter(Mandatory)] [string] $Assembly,
    [Parameter(Mandatory, ValueFromRemainingArguments)] [string[]] $Files
)
$ErrorActionPreference = 'Stop'
Add-Type -Path $Assembly

# SQL in a literal that EXEC or sp_executesql runs is parsed too.
function Get-SyntaxErrors([string] $Sql, [int] $FirstLine = 1) {
    $parser = [Microsoft.SqlServer.TransactSql.ScriptDom.TSql130Parser]::new($true)
    $found = $null
    $script = $parser.Parse([System.IO.StringReader]::new($Sql), [ref] $found)
    $found | ForEach-Object { @{ Line = $FirstLine + $_.Line - 1; Message = $_.Message } }
    if ($found.Count) { return }

    $tokens = @($script.ScriptTokenStream.Where({ $_.TokenType -notmatch 'WhiteSpace|Comment' }))
    for ($i = 2; $i -lt $tokens.Count - 1; $i++) {
        if ($tokens[$i].TokenType -notmatch 'StringLiteral' -or $tokens[$i + 1].Text -eq '+') { continue }
        if ($tokens[$i - 2].Text + $tokens[$i - 1].Text -match '^EXEC(UTE)?\($|sp_executesql$') {
            $inner = $tokens[$i].Text -replace "^N?'|'$" -replace "''", "'"
            Get-SyntaxErrors $inner ($FirstLine + $tokens[$i].Line - 1)
        }
    }
}

$mistake = 'CREATE PROCEDURE p AS SELECT a, FROM t;'
foreach ($broken in $mistake, "EXEC (N'$mistake');") {
    $rejection = Get-SyntaxErrors "SELECT 1;`nGO`n$broken" | Select-Object -First 1
    if ($rejection.Line -ne 3) { throw "the parser did not find the mistake in: $broken" }
}
"a broken script is rejected: $($rejection.Message)"

$failed = 0
foreach ($file in $Files) {
    $found = @(Get-SyntaxErrors ([System.IO.File]::ReadAllText($file)))
    $found | ForEach-Object { "${file}:$($_.Line): $($_.Message)" }
    if ($found) { $failed++ }
}
"$($Files.Count - $failed) of $($Files.Count) T-SQL scripts parse"
exit [int]($failed -gt 0)
