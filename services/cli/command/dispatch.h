/* From a command line to the command that it names. */
#pragma once

/* Returns the exit status. */
int command_dispatch(int argc, char **argv);
