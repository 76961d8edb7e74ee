/* `slipway up`: a whole Slipway on one machine, under one supervising process. */
#pragma once

int up_main(int argc, char **argv);
