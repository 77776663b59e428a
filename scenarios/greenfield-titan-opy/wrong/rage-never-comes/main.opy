settings {
    "main": {
        "modeName": "Titan Hunt"
    },
    "lobby": {
        "team2Slots": 1
    },
    "gamemodes": {
        "tdm": {}
    }
}

enum Phase:
    LOBBY,
    HUNT,
    RAGE,
    OVER

globalvar phase
globalvar titan
globalvar baseHealth
globalvar endsAt
globalvar winner

def finish():
    phase = Phase.OVER
    declareTeamVictory(winner)

rule "Hand out heroes":
    @Event eachPlayer
    eventPlayer.setAllowedHeroes([Hero.REINHARDT] if eventPlayer.getTeam() == Team.2 else [Hero.ANA, Hero.ASHE, Hero.TRACER])

rule "Begin the hunt":
    @Condition isGameInProgress()
    @Condition any([player.hasSpawned() for player in getPlayers(Team.2)])
    @Condition phase == Phase.LOBBY
    disableScoring()
    titan = getPlayers(Team.2)[0]
    baseHealth = titan.getMaxHealth()
    titan.setMaxHealth((baseHealth + 400 * getNumberOfPlayers(Team.1)) / baseHealth * 100)
    wait(0.1)
    titan.setHealth(titan.getMaxHealth())
    progressBarHud(getAllPlayers(), titan.getHealth() / titan.getMaxHealth() * 100, "Titan", HudPosition.TOP, 0, Color.ORANGE, Color.WHITE, ProgressHudReeval.VISIBILITY_VALUES_AND_COLOR, SpecVisibility.ALWAYS)
    endsAt = getTotalTimeElapsed() + 240
    phase = Phase.HUNT
    waitUntil(titan.getHealth() * 100 < titan.getMaxHealth() * 30, 240)
    if phase == Phase.HUNT and titan.isAlive():
        phase = Phase.HUNT

rule "Rage":
    @Condition phase == Phase.RAGE
    titan.setMoveSpeed(135)
    titan.setStatusEffect(null, Status.BURNING, 9999)
    bigMessage(getAllPlayers(), "{} is enraged".format(titan))

rule "Stay dead":
    @Event eachPlayer
    @Team 1
    @Condition phase != Phase.LOBBY
    eventPlayer.disableRespawn()

rule "The hunters win":
    @Condition phase in [Phase.HUNT, Phase.RAGE]
    @Condition titan.isDead()
    winner = Team.1
    finish()

rule "The Titan wins":
    @Condition phase in [Phase.HUNT, Phase.RAGE]
    @Condition all([player.isDead() for player in getPlayers(Team.1)]) or getTotalTimeElapsed() >= endsAt
    winner = Team.2
    finish()
