/* `slipway scripted-agent`: an ACP agent that follows a fixed script, and says so. It lets a
 * newcomer without a model key see a whole launch. */
#pragma once

int scripted_agent_main(int argc, char **argv);
