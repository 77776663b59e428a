settings {
    "main": {
        "description": "Go on a streak and there is a price on your head. First to 30 wins.",
        "modeName": "Bounty Hunt"
    },
    "lobby": {
        "ffaSlots": 8
    },
    "gamemodes": {
        "tdm": {
            "enabled": false,
            "scoreToWin": 40
        },
        "ffa": {
            "scoreToWin": 25,
            "enabledMaps": ["kanezaka", "petra"]
        }
    },
    "heroes": {
        "allTeams": {
            "mercy": {
                "health%": 80
            },
            "enabledHeroes": ["ana", "ashe", "baptiste", "cassidy", "hanzo", "roadhog", "zenyatta"]
        }
    }
}
