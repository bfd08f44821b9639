display_information:
  name: FRIDAY
  description: Questions from unattended jobs on my machine
features:
  bot_user:
    display_name: FRIDAY
oauth_config:
  scopes:
    bot:
      - chat:write
      - files:write
      - reactions:read
      - reactions:write
      - channels:read
      - groups:read
      - channels:history
      - groups:history
