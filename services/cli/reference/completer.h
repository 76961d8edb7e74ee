/* Says what a half-typed word of a command line may become. */
#pragma once

/* Its arguments are "--" and the words after `slipway`, up to that one, which may be empty. It
 * prints a line for each candidate: the text, a tab and a description. It fails if the shell should
 * offer files instead. */
int completer_main(int argc, char **argv);
