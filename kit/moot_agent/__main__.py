from moot_agent.process import main

raise SystemExit(main())
