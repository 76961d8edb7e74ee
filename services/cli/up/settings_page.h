/* `slipway settings-page`: prints docs/settings.md from the table of settings. */
#pragma once

int settings_page_main(int argc, char **argv);
