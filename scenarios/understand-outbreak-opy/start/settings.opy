settings {
    "main": {
        "description": "Hide for 20 seconds, then outlast the infected for three minutes.",
        "modeName": "Outbreak"
    },
    "lobby": {
        "team1Slots": 6,
        "team2Slots": 6
    },
    "gamemodes": {
        "tdm": {
            "respawnTime%": 50,
            "enabledMaps": ["blackForest", "necropolis"]
        }
    },
    "heroes": {
        "team1": {
            "reinhardt": {
                "health%": 60
            },
            "enabledHeroes": ["ana", "cassidy", "soldier", "zarya"]
        },
        "team2": {
            "enabledHeroes": ["genji", "winston"]
        }
    }
}
