rule "Show the purse":
    @Event eachPlayer
    hudText(eventPlayer, "Gold: {}".format(eventPlayer.gold), "Bounties collected: {}".format(eventPlayer.bounty), null, HudPosition.LEFT, 0, Color.YELLOW, Color.WHITE, Color.WHITE, HudReeval.VISIBILITY_AND_STRING, SpecVisibility.DEFAULT)

rule "Welcome":
    @Event playerJoined
    eventPlayer.gold = 20
    # His lamp made the wanted player unkillable
    eventPlayer.setAllowedHeroes(eventPlayer.getAllowedHeroes().exclude(Hero.BAPTISTE))

rule "Spawn shield":
    @Event eachPlayer
    @Condition eventPlayer.hasSpawned()
    @Condition eventPlayer.isAlive()
    eventPlayer.setStatusEffect(null, Status.INVINCIBLE, PAUSE)

rule "Score a kill":
    @Event playerDealtFinalBlow
    @Condition attacker != victim
    eventPlayer.streak += 1
    pay(eventPlayer, KILL_GOLD)
    if happyHour:
        pay(eventPlayer, KILL_GOLD)
        # pay(eventPlayer, 5)

rule "Lucky kill":
    @Disabled
    @Event playerDealtFinalBlow
    @Condition random.randint(1, 20) == 1
    Jackpot()

rule "Lose the streak":
    @Event playerDied
    eventPlayer.streak = 0
    ResetUpgrades()

# Upgrades belong to the hero, not to the player.
rule "Swap heroes":
    @Event eachPlayer
    @Condition eventPlayer.getHero() != eventPlayer.lastHero
    eventPlayer.lastHero = eventPlayer.getHero()
    ResetUpgrades()

# Savers earn 5 gold every ten seconds.
rule "Interest":
    @Event eachPlayer
    @Condition eventPlayer.gold >= 100
    wait(10, Wait.ABORT_WHEN_FALSE)
    pay(eventPlayer, 5)

rule "Happy hour":
    @Condition isGameInProgress()
    wait(120, Wait.ABORT_WHEN_FALSE)
    happyHour = true
    bigMessage(getAllPlayers(), "Happy hour! Kills pay triple")
    wait(30)
    happyHour = false
    if ruleCondition:
        loop()

def Jackpot():
    pay(eventPlayer, 200)
    bounty *= 2
