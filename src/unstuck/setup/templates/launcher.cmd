@echo off
rem Written by `unstuck install`. Clients start unstuck through this file, so that an upgrade
rem changes none of their settings, and so that a broken unstuck costs the gate and nothing else.
setlocal
@SET_PYTHON@
if "%~1"=="hook" goto hook
if not "%~1"=="serve" exit /b 64

rem -E and -P: neither a server's PYTHONPATH nor the working directory may supply our modules.
if not exist "%unstuck_python%" goto ungated
"%unstuck_python%" -EPc "import unstuck.cli.serve" <nul >nul 2>nul
if not "%errorlevel%"=="0" goto ungated
"%unstuck_python%" -EPm unstuck %*
rem 78: the config is wrong.
if not "%errorlevel%"=="78" exit /b %errorlevel%

:ungated
echo unstuck: the gate is off. Run `unstuck doctor`, or reinstall it. 1>&2
if not "%~2"=="--no-gate-tools" exit /b 69
rem The server's command follows `--`. Some clients put every argument in quotes.
set unstuck_server=%* ""
set unstuck_server=%unstuck_server: "--" = -- %
set unstuck_server=%unstuck_server:* -- =%
:skip
shift
if not "%~0"=="--" if not "%~0"=="" goto skip
rem A batch file on PATH, such as npx, can't find its own folder when its name is in quotes.
if [%1]==["%~nx1"] set unstuck_server=%~1 %unstuck_server:*" =%
%unstuck_server:~0,-3%
exit /b %errorlevel%

:hook
if exist "%unstuck_python%" "%unstuck_python%" -EPm unstuck %*
exit /b 0
